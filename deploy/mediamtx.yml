# The demo's RTSP server. By default it would also serve RTMP, HLS, WebRTC, SRT and UDP.
rtspAddress: 127.0.0.1:8554
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
paths:
  all_others:
