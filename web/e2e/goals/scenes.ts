// A project whose check fails until its cart counts quantities, and the model's moves in a goal.
import { expect } from '@playwright/test'
import type { Schemas } from '../../src/api/types'
import type { Ambit } from '../harness/ambit'
import type { Reply } from '../harness/model'
import { cart, project } from '../harness/scenes'

export const checkedProject = {
  ...project,
  'check.sh':
    "grep -q 'item.quantity' src/cart.ts || { echo 'FAIL: the total ignores quantities'; exit 1; }\necho ok\n",
  'src/cart.test.ts': "test('counts items', () => {})\n",
  Makefile: 'test:\n\tsh check.sh\n',
}

export const mended = cart.replace('sum += item.price', 'sum += item.price * item.quantity')

export const write = (path: string, content: string): Reply => ({ calls: [['write_file', { path, content }]] })

export const mend: Reply = {
  calls: [
    [
      'edit_file',
      { path: 'src/cart.ts', edits: [{ old: 'sum += item.price', new: 'sum += item.price * item.quantity' }] },
    ],
  ],
}

export const checkpoint = (note: string): Reply => ({ calls: [['checkpoint', { note }]] })

export const finish = (summary: string): Reply => ({ calls: [['finish_goal', { summary }]] })

/** The moves of three models at one objective, of which the last gives up. */
export const compared = (): Record<string, Reply[]> => ({
  brief: [mend, finish('The total counts quantities.')],
  thorough: [
    mend,
    write('NOTES.md', 'Quantities count.\n'),
    finish('The total counts quantities, and a note says so.'),
  ],
  puzzled: [
    write('IDEAS.md', 'None yet.\n'),
    finish('It works.'),
    { calls: [['block_goal', { reason: 'Where are the quantities?' }]] },
  ],
})

/** Starts a goal, and returns its id once it has come to rest. */
export async function pursue(ambit: Ambit, body: Schemas['NewGoal'], ...replies: Reply[]) {
  ambit.model.reply(...replies)
  const id = (await ambit.api.POST('/api/v1/goals', { body })).data?.id ?? ''
  const state = async () => (await ambit.api.GET('/api/v1/goals/{id}', { params: { path: { id } } })).data?.state
  await expect.poll(state, { intervals: [50, 100] }).not.toBe('active')
  return id
}
