apiVersion: 1
providers:
  - {name: courtfuse, type: file, options: {path: /etc/courtfuse}}
