name: Hand off and wait for a report
description: Sends a task to another session and waits until it reports that the work is ready.
inputs:
  task: { type: string, description: What the worker should do }
  worker: { type: string, description: A fleet alias or a session id, default: worker }
steps:
  hand_off:
    kind: send
    title: Hand off the task
    to: "{{worker}}"
    create: true
    text: |-
      {{task}}

      End every reply with one line of the form [[FLOW:REPORT state]], where state is one of:
      - ready: the task is done and you have checked it
      - waiting: you are still at it, or waiting for something that will come
      - blocked: you need a decision or access; say which
      - failed: it cannot be done; say why
    next: report
  report:
    kind: wait
    title: Wait for "ready"
    for: "{{worker}}"
    marker: "[[FLOW:REPORT ready]]"
    timeout: 15m
