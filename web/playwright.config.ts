import { defineConfig } from '@playwright/test'

const args = ['--disable-gpu', '--disable-quic']

export default defineConfig({
  testDir: 'e2e',
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  // Tests wait on conditions, so generous limits cost nothing and spare a loaded machine.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: 'list',
  use: {
    actionTimeout: 20_000,
    viewport: { width: 1360, height: 860 },
    locale: 'en-US',
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: process.env.AMBIT_CHROMIUM, args },
  },
  projects: [
    // Chromium's headless shell takes a third less CPU time, but has no notifications.
    {
      name: 'specs',
      testMatch: '*.spec.ts',
      grepInvert: /@full-browser/,
      use: { launchOptions: { executablePath: process.env.AMBIT_HEADLESS_SHELL, args } },
    },
    { name: 'specs-full-browser', testMatch: '*.spec.ts', grep: /@full-browser/ },
    { name: 'live', testMatch: '*.live.ts' },
    { name: 'benchmarks', testMatch: '*.bench.ts', workers: 1, timeout: 600_000 },
    { name: 'screenshots', testMatch: '*.shots.ts', timeout: 600_000 },
  ],
})
