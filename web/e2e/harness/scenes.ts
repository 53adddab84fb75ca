// A small project, and runs that change it, for the specs, screenshots and benchmarks of the panels.
import { expect, type Page } from '@playwright/test'
import { routes } from '../../src/platform/routes'
import type { Ambit } from './ambit'
import type { Reply } from './model'
import type { Repository } from './repository'

export const cart = `import type { Item } from './item'

/** What the customer pays, in cents. */
export function total(items: Item[], discount: number) {
  let sum = 0
  for (const item of items) {
    sum += item.price
  }
  return sum - discount
}

export function count(items: Item[]) {
  return items.length
}
`

const mendedCart = cart
  .replace('sum += item.price', 'sum += item.price * item.quantity')
  .replace(
    '  return sum - discount',
    '  // A coupon can be worth more than the cart.\n  return Math.max(0, sum - discount)',
  )

export const project = {
  'README.md': '# Storefront\n\n작은 온라인 상점입니다.\n',
  '.gitignore': 'build/\n.env\n',
  'src/cart.ts': cart,
  'src/item.ts': 'export interface Item {\n  price: number\n  quantity: number\n}\n',
  'src/legacy.ts': 'export const taxRate = 0.1\n',
}

export const image = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==',
  'base64',
)

export const mendCart: Reply[] = [
  {
    calls: [
      ['edit_file', { path: 'src/cart.ts', edits: [{ old: cart, new: mendedCart }] }],
      [
        'write_file',
        {
          path: 'src/cart.test.ts',
          content:
            "import { total } from './cart'\n\ntest('a coupon never makes the total negative', () => {\n  expect(total([{ price: 500, quantity: 2 }], 1500)).toBe(0)\n})\n",
        },
      ],
      ['delete_file', { path: 'src/legacy.ts' }],
    ],
  },
]

export const command = (script: string): Reply => ({ calls: [['run_command', { script }]] })

export const plan = (steps: Record<string, string>): Reply => ({
  calls: [['update_plan', { steps: Object.entries(steps).map(([text, status]) => ({ text, status })) }]],
})

export const ask = (question: string, ...choices: string[]): Reply => ({ calls: [['ask_user', { question, choices }]] })

export const delegate = (task: string): Reply => ({ calls: [['delegate', { agent: 'explorer', task }]] })

/** Has the model take some steps in a trusted folder, approving whatever asks. It returns the addresses of the result. */
export async function runSteps(
  ambit: Ambit,
  repo: Pick<Repository, 'path'>,
  steps: Reply[],
  title = 'Count quantities in the cart total',
) {
  const workspace = repo.path
  await ambit.setUp(workspace, 'auto')
  ambit.model.reply(...steps, 'Done.')
  const id = await ambit.converse(title, { workspace })
  await approveUntilIdle(ambit, id)
  const runs = await ambit.api.GET('/api/v1/changes', { params: { query: { workspace, conversation: id } } })
  return {
    id,
    conversation: routes.conversation(id),
    review: routes.review({ workspace, run: runs.data?.items[0]?.id ?? '' }),
  }
}

/** Commands ask where the sandbox is weak, so this makes a scene the same on every machine. */
async function approveUntilIdle(ambit: Ambit, id: string) {
  const params = { path: { id } }
  const step = async () => {
    const { state, question } = (await ambit.api.GET('/api/v1/conversations/{id}', { params })).data?.status ?? {}
    if (question)
      await ambit.api.POST('/api/v1/conversations/{id}/answers', {
        params,
        body: { call: question.calls[0] ?? '', hash: question.hash, choice: 'yes' },
      })
    return state
  }
  await expect.poll(step, { intervals: [20, 50, 100], timeout: 60_000 }).toBe('idle')
}

export const panelTab = (page: Page, name: string) => page.getByRole('tab', { name, exact: true })

export const numbered = (count: number, line: (number: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join('')
