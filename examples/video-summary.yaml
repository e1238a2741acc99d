# turnwise import examples
# turnwise publish extract-audio; turnwise publish transcribe; turnwise publish summarize
# turnwise run video-summary -i video=talk.mp4 -i 'transcriber=["whisper-cli", "--no-timestamps", "--file"]'
name: Video summary
description: Composes three flows, from video to audio to transcript to summary.
inputs:
  video: { type: string, description: The path of the video }
  transcriber:
    type: array
    items: { type: string }
    description: A program and its arguments. It gets the audio's path last, and prints the text
steps:
  - { id: audio, kind: call, flow: extract-audio@latest, inputs: { video: input.video } }
  - { id: transcript, kind: call, flow: transcribe@latest, inputs: { audio: up.audio.audio, transcriber: input.transcriber } }
  - { id: summary, kind: call, flow: summarize@latest, inputs: { text: up.transcript.transcript } }
  - { id: result, kind: output, from: [transcript, summary] }
