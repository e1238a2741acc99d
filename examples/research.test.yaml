puts the summary first, and each answer under its question:
  inputs: { questions: ["Who uses it?", "What does it cost?"] }
  pins:
    research:
      - output: { output: Schools do. }
      - output: { output: Nothing. }
    summary: { output: { output: It is free for schools. } }
  expect:
    given:
      summary: "What does it cost?\nNothing."
      save: "It is free for schools.\n\n## Who uses it?\n\nSchools do.\n\n## What does it cost?\n\nNothing."

writes no report while a question is open:
  inputs: { questions: ["Who uses it?", "What does it cost?"] }
  pins:
    research:
      - output: { output: Schools do. }
      - error: the provider is down
  expect:
    error: the provider is down
    path: [research]
