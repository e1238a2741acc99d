saves each text beside its recording, and goes on past one that fails:
  inputs: { files: talks/*.wav, transcriber: [whisper-cli, --file] }
  pins:
    found: { output: { files: [talks/a.wav, talks/b.wav] } }
    recognise:
      - error: the file is damaged
      - output: { output: Welcome to the talk. }
  expect:
    path: [found, transcribe, report]
    given: { recognise: whisper-cli --file talks/b.wav, save: Welcome to the talk. }
    output: { output: Transcribed 1 of 2 recordings. }
