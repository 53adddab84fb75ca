// Runs one of Playwright's projects with the Chromium on PATH, or says why it cannot.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join, resolve } from 'node:path'

const [project, ...rest] = process.argv.slice(2)
const onPath = (...names) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path))
const chromium = process.env.AMBIT_CHROMIUM ?? onPath('chromium', 'chromium-browser', 'google-chrome')
const shell = process.env.AMBIT_CHROMIUM ?? onPath('chromium-headless-shell') ?? chromium
const binary = resolve(process.env.AMBIT_BIN ?? '../bin/ambit')

if (!chromium) {
  const required = process.env.CI === 'true'
  console.error(
    `Browser tests ${required ? 'cannot run' : 'skipped'}: install Chromium, or set AMBIT_CHROMIUM to its path.`,
  )
  process.exit(required ? 1 : 0)
}
if (!existsSync(binary)) {
  console.error(`There is no binary at ${binary}. Run make first, or set AMBIT_BIN.`)
  process.exit(1)
}

const playwright = createRequire(import.meta.url).resolve('@playwright/test/cli')
const { status } = spawnSync(process.execPath, [playwright, 'test', `--project=${project}*`, ...rest], {
  stdio: 'inherit',
  env: { ...process.env, AMBIT_CHROMIUM: chromium, AMBIT_HEADLESS_SHELL: shell, AMBIT_BIN: binary },
})
process.exit(status ?? 1)
