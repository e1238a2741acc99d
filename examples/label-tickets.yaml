name: Label tickets
description: Gives each row of a spreadsheet a team and an urgency, and saves the rows as a new one.
inputs:
  file: { type: string, description: A CSV or xlsx file with a ticket in each row }
  save_as: { type: string, default: labelled.xlsx, description: The CSV or xlsx file to write }
budget: { tokens: 2000000 }
steps:
  - { id: tickets, kind: read, path: "{input.file}" }
  - id: label
    kind: each
    items: up.tickets.rows
    do:
      kind: agent
      tools: []
      text: |
        Which team should take this support ticket, and is it urgent?

        {item}
      schema:
        type: object
        required: [team, urgent]
        properties:
          team: { enum: [billing, technical, sales, other] }
          urgent: { type: boolean }
  - { id: save, kind: write, path: "{input.save_as}", rows: up.label.rows }
