name: Transcribe
description: Turns audio into text with the speech recogniser of your choice.
inputs:
  audio: { type: string, description: The path of the audio }
  transcriber:
    type: array
    items: { type: string }
    minItems: 1
    description: A program and its arguments. It gets the audio's path last, and prints the text
steps:
  - { id: recognise, kind: exec, argv: ["{input.transcriber}", "{input.audio}"] }
  - { id: result, kind: transform, mappings: { transcript: up.recognise.output } }
