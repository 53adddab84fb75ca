import { expect } from '@playwright/test'
import { spawn } from 'node:child_process'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { firstLine, type Ambit } from './ambit'

/** Starts Ambit anew with its data on a file system of 4 MB, which only it has mounted. Needs Linux. */
export async function moveToSmallDisk(ambit: Ambit) {
  const data = ambit.env.AMBIT_HOME ?? ''
  const mount = 'mount -t tmpfs -o size=4m,mode=700 disk "$0" && echo mounted && exec cat'
  await ambit.stop()
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', mount, data])
  try {
    await firstLine(holder)
    await ambit.start(['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'])
  } finally {
    holder.kill()
  }
  const filler = join(`/proc/${ambit.pid}/root`, data, 'filler')
  return {
    fill: () => expect(() => writeFileSync(filler, Buffer.alloc(4 << 20))).toThrow('ENOSPC'),
    free: () => rmSync(filler),
  }
}
