name: Fix until green
description: Has the agent do a task, then repair it until the tests pass, three times at most.
inputs:
  task: { type: string, description: What to do }
  test:
    type: array
    items: { type: string }
    default: [npm, test]
    description: The test command and its arguments
budget: { tokens: 5000000 }
steps:
  - { id: work, kind: prompt, text: "{input.task}" }
  - { id: test, kind: exec, argv: "{input.test}", timeout: 20m, on_error: continue }
  - id: green
    kind: loop
    until: { last_failed: true, negate: true }
    max: 3
    again: repair
    exit: summary
    exhausted: give_up
  - id: repair
    kind: prompt
    text: |
      The tests fail. Fix the cause, and do not weaken the tests.

      {up.test.text}
    next: test
  - { id: give_up, kind: fail, message: The tests still fail after three repairs. }
  - { id: summary, kind: prompt, text: The tests pass. Say in three sentences what you changed. }
