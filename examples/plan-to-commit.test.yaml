commits an approved plan once the reviews are answered:
  inputs: { task: Add a --verbose flag }
  pins:
    status: &clean { output: { output: "" } }
    review: { output: { text: The flag has no test. } }
  expect:
    path: [status, plan, approve, agreed, work, review, mend, stage, commit]
    given: { plan: Add a --verbose flag, mend: The flag has no test. }

revises the plan with the feedback:
  inputs: { task: Add a --verbose flag }
  pins:
    status: *clean
    approve:
      - output: { feedback: Add -v too }
      - output: { feedback: "" }
  expect:
    path: [status, plan, approve, agreed, plan, approve, agreed, work, review, mend, stage, commit]
    given: { plan: Add -v too }

does no work after a rejection:
  inputs: { task: Add a --verbose flag }
  pins:
    status: *clean
    approve: { answer: false }
  expect:
    status: error
    path: [status, plan, approve]

keeps earlier changes out of its commit:
  inputs: { task: Add a --verbose flag }
  pins:
    status: { output: { output: "?? notes.txt", stdout: "?? notes.txt\n" } }
  expect:
    error: notes.txt
    path: [status, dirty]
