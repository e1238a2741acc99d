hands the transcript to the summary:
  inputs: { video: talk.mp4, transcriber: [whisper-cli, --file] }
  pins:
    transcript: { output: { transcript: Welcome to the talk. } }
    summary: { output: { summary: A welcome. } }
  expect:
    path: [audio, transcript, summary, result]
    given: { summary: Welcome to the talk. }
    output: { transcript: Welcome to the talk., summary: A welcome. }
