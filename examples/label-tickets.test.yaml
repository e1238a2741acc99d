saves each row with its labels:
  inputs: { file: tickets.csv, save_as: labelled.csv }
  pins:
    tickets: { output: { rows: [{ id: "007", text: I was charged twice }, { id: "008", text: The site is down }] } }
    label:
      - output: { data: { team: billing, urgent: false } }
      - output: { data: { team: technical, urgent: true } }
  expect:
    given: { label: The site is down, save: technical }
    output: { count: 2 }

saves nothing while a row lacks its labels:
  inputs: { file: tickets.csv }
  pins:
    tickets: { output: { rows: [{ text: I was charged twice }, { text: The site is down }] } }
    label:
      - output: { data: { team: billing, urgent: false } }
      - error: the provider is down
  expect:
    error: the provider is down
    path: [tickets, label]
