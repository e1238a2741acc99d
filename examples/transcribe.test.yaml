gives the audio to the transcriber and returns what it prints:
  inputs: { audio: talk.wav, transcriber: [whisper-cli, --file] }
  pins:
    recognise: { output: { output: Welcome to the talk. } }
  expect:
    given: { recognise: whisper-cli --file talk.wav }
    output: { transcript: Welcome to the talk. }
