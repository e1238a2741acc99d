asks for the language given:
  inputs: { text: Welcome to the talk., language: Chinese }
  pins:
    write: { output: { output: 欢迎。 } }
  expect:
    given: { write: in Chinese }
    output: { summary: 欢迎。 }
