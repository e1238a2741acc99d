name: Plan to commit
description: Plans a task until you approve, does it, has three reviewers check it, and commits it.
inputs:
  task: { type: string, description: What to do. It is also the commit's message }
budget: { tokens: 5000000 }
steps:
  - { id: status, kind: exec, argv: [git, status, --porcelain, --untracked-files=normal] }
  - { id: dirty, kind: fail, when: up.status.output, message: "Commit or stash these, and start a new run:\n{up.status.stdout}" }
  - id: plan
    kind: prompt
    text: |
      {% if up.approve is defined %}
      Revise the plan and give all of it again, changing no file: {up.approve.feedback}
      {% else %}
      Write a short plan for this task, changing no file: {input.task}
      {% endif %}
  - id: approve
    kind: checkpoint
    note: Go ahead with this plan? With feedback, it is revised first.
    show: "{up.plan.text}"
    form:
      feedback: { type: string, default: "", description: What to change in the plan }
  - { id: agreed, kind: loop, until: { expr: not up.approve.feedback }, max: 10, again: plan }
  - { id: work, kind: prompt, text: "Carry out the plan, and do not commit." }
  - id: review
    kind: fanout
    lanes:
      - { label: bugs, text: "Report bugs in the uncommitted work, and edit nothing. Its task: {input.task}" }
      - { label: tests, text: "Report untested cases in the uncommitted work, and edit nothing. Its task: {input.task}" }
      - { label: clarity, text: "Report needless code in the uncommitted work, and edit nothing. Its task: {input.task}" }
  - { id: mend, kind: prompt, text: "Mend what these reviews rightly find, and do not commit.\n\n{up.review.text}" }
  - { id: stage, kind: exec, argv: [git, add, --all] }
  - { id: commit, kind: exec, argv: [git, commit, --file=-], stdin: "{input.task}" }
