import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** A real Git repository to work in. */
export class Repository {
  constructor(readonly path: string) {
    mkdirSync(path, { recursive: true })
    this.git('init', '--quiet', '--initial-branch=main')
    this.git('config', 'user.name', 'Test')
    this.git('config', 'user.email', 'test@example.com')
  }

  git(...args: string[]) {
    return execFileSync('git', args, {
      cwd: this.path,
      encoding: 'utf8',
      env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
    })
  }

  write(files: Record<string, string | Buffer>) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true })
      writeFileSync(join(this.path, name), content)
    }
  }

  commit(files: Record<string, string | Buffer>) {
    this.write(files)
    this.git('add', '--all')
    this.git('commit', '--quiet', '--message=Add files')
  }

  /** A file's text, or undefined if it is not there. */
  read(name: string) {
    const path = join(this.path, name)
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined
  }
}
