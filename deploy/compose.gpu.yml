# One detector service for each GPU, since Compose cannot spread replicas over cards.
#   docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --detach --build
# The second card takes `--profile two-gpus`. For more, copy its service.
x-gpu: &gpu
  image: courtfuse:gpu
  build: {target: gpu}
  environment: {COURTFUSE_DEVICE: "${COURTFUSE_GPU_DEVICE:-cuda}"}

services:
  detector:
    <<: *gpu
    deploy: {resources: {reservations: {devices: [{driver: nvidia, device_ids: ["0"], capabilities: [gpu, video]}]}}}

  detector-1:
    <<: *gpu
    extends: {file: docker-compose.yml, service: detector}
    profiles: [two-gpus]
    networks: {default: {aliases: [detector]}}  # so that Prometheus finds it
    deploy: {resources: {reservations: {devices: [{driver: nvidia, device_ids: ["1"], capabilities: [gpu, video]}]}}}
