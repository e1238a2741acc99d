passes when every link answers:
  inputs: { urls: [https://example.com/a, https://example.com/b] }
  expect:
    path: [visit, fine]
    given: { visit: https://example.com/b }

names the broken link:
  inputs: { urls: [https://example.com/a, https://example.com/gone] }
  pins:
    visit:
      - output: { status: 200 }
      - error: the server answered 404 Not Found
  expect:
    error: 'Broken links: ["https://example.com/gone"]'
