name: Extract audio
description: Turns a video into the 16 kHz mono WAV that speech recognisers take. Needs ffmpeg.
inputs:
  video: { type: string, description: The path of the video }
steps:
  - id: ffmpeg
    kind: exec
    argv: [ffmpeg, -nostdin, -y, -v, error, -i, "file:{input.video}", -vn, -ac, "1", -ar, "16000", "{run.dir}/{run.id}.wav"]
  - { id: result, kind: transform, mappings: { audio: "{run.dir}/{run.id}.wav" } }
