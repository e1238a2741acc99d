name: Work, review, deliver
description: A worker does the task, a fresh reviewer checks it, and up to three follow-ups fix what the review finds.
inputs:
  task: { type: string, description: What to do }
  ticket: { type: string, description: The path of the work log that worker and reviewer share }
steps:
  sa_brief:
    kind: checkpoint
    title: Confirm the task
    note: |-
      Start a worker on this task? It will keep its log in {{ticket}}.

      {{task}}
    next: sa_worker
  sa_worker:
    kind: fanout
    title: Worker
    text: |-
      You are the worker. Do this task in the current workspace:

      {{task}}

      Keep a log in {{ticket}}: what you changed, why, and how you checked it. A reviewer will see only that log and
      the files. Do not merge or push.

      End your reply with the line [[FLOW:REPORT ready]] if the work is done and checked. Otherwise say what stopped
      you, and end with [[FLOW:REPORT blocked]] or [[FLOW:REPORT failed]].
    timeout: 15m
    on_error: continue
    next: sa_w_ok
  sa_w_ok:
    kind: branch
    title: Worker ready?
    # Only the last marker counts, and only at the edge of a line: a reply may quote the others, or speak of it.
    if: { regex: '(?:^[ *_`]*\[\[FLOW:REPORT ready\]\]|\[\[FLOW:REPORT ready\]\][ *_`\r]*$)(?![\s\S]*\[\[FLOW:REPORT)' }
    then: sa_review
    else: sa_escalate
  sa_review:
    kind: fanout
    title: Reviewer
    text: |-
      You are the reviewer, and had no part in the work. The task was:

      {{task}}

      The worker's log is in {{ticket}}. Take nothing in it on trust: read the changed files and run the checks
      yourself. Add your findings to the log, and change nothing else.

      If the task is done properly, end your reply with the line [[FLOW:REPORT ready]]. If something must be fixed,
      list each point and end with [[FLOW:REPORT blocked]]. If you could not review it, end with [[FLOW:REPORT failed]].
    timeout: 10m
    on_error: continue
    next: sa_r_ok
  sa_r_ok:
    kind: branch
    title: Review passed?
    if: { regex: '(?:^[ *_`]*\[\[FLOW:REPORT ready\]\]|\[\[FLOW:REPORT ready\]\][ *_`\r]*$)(?![\s\S]*\[\[FLOW:REPORT)' }
    then: sa_deliver
    else: sa_round
  sa_round:
    kind: loop
    title: Up to three follow-ups
    until: { contains: "[[FLOW:REPORT blocked]]", negate: true }
    max: 3
    again: sa_followup
    exit: sa_stuck
    exhausted: sa_stuck
  sa_followup:
    kind: fanout
    title: Follow-up
    text: |-
      You are following up on a review. The task is:

      {{task}}

      The work so far is logged in {{ticket}}. The review said:

      {up.sa_review.text}

      Fix each point, or explain in the log why it is mistaken. Log what you changed and how you checked it. Do not
      merge or push.

      End your reply with the line [[FLOW:REPORT ready]] once every point is dealt with. Otherwise say what stopped
      you, and end with [[FLOW:REPORT blocked]] or [[FLOW:REPORT failed]].
    timeout: 15m
    on_error: continue
    next: sa_w_ok
  sa_deliver:
    kind: prompt
    title: Deliver
    text: |-
      The work logged in {{ticket}} has passed its review. Deliver it the way this project takes changes, and tell me
      what was done and how it was checked. Ask me before you push to a shared branch.
  sa_escalate:
    kind: prompt
    title: Worker not ready
    text: |-
      The worker did not report the task as ready. It said:

      {last.text}

      Read {{ticket}}, tell me what stands in the way, and recommend what to do next. Deliver nothing.
  sa_stuck:
    kind: prompt
    title: Review not passed
    text: |-
      The work has not passed its review. The last review said:

      {up.sa_review.text}

      Read {{ticket}}, tell me which points are still open, and recommend what to do next. Deliver nothing.
