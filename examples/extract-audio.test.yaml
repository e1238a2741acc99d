reads the path as a file, whatever it looks like:
  inputs: { video: "concat:talk.mp4" }
  expect:
    given: { ffmpeg: "-i file:concat:talk.mp4" }
