import tests from '../../playwright.config.ts'

export default {
  ...tests,
  workers: 1,
  testDir: '.',
  testMatch: '*.bench.ts',
  globalSetup: '../support/setup.ts',
  // As people see it.
  use: { ...tests.use, contextOptions: { reducedMotion: 'no-preference' } },
}
