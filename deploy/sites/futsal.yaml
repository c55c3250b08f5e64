# A futsal hall with a camera high in each corner. Copy it to site/site.yaml, and put your cameras' addresses in.
# CAMERA_PASSWORD comes from the environment or, with Compose, from site/cameras.env.
court: futsal
exclude:
  - [[-15, -13], [15, -13], [15, -10.8], [-15, -10.8]]  # the benches and the table
cameras:
  north-east:
    video: rtsp://viewer:${CAMERA_PASSWORD}@north-east.example/stream
    calibration: {near: [22, 12]}
  north-west:
    video: rtsp://viewer:${CAMERA_PASSWORD}@north-west.example/stream
    calibration: {near: [-22, 12]}
  south-west:
    video: rtsp://viewer:${CAMERA_PASSWORD}@south-west.example/stream
    calibration: {near: [-22, -12]}
  south-east:
    video: rtsp://viewer:${CAMERA_PASSWORD}@south-east.example/stream
    calibration: {near: [22, -12]}
