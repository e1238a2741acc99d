import tests from '../../playwright.config.ts'

export default { ...tests, workers: 1, testDir: '.', testMatch: '*.bench.ts', globalSetup: '../support/setup.ts' }
