interface Line {
  conversation?: object
  event?: { type: string; data: object }
  end?: boolean
}

const answer = (n: number) =>
  `Answer ${n}.\n\nThe **total** is computed in \`src/cart.ts\`, from each item's price and quantity, and the discount comes last.\n\n- Prices are whole cents\n- A coupon never makes it negative\n\n\`\`\`ts\nconst total${n} = items.reduce((sum, item) => sum + item.price * item.quantity, 0)\n\`\`\``

/** Turns an export that holds one exchange, "QUESTION" and "ANSWER", into one with a conversation of many messages. */
export function lengthen(exported: string, id: string, messages: number) {
  const lines = exported
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as Line)
  const exchange = lines.flatMap(({ event }) => event ?? [])
  let seq = 0
  const events = Array.from({ length: messages / 2 }, (_, index) =>
    exchange.map((event) =>
      JSON.stringify({ event: { ...event, seq: ++seq, run: `${id}-${index}` } })
        .replaceAll('QUESTION', `Question ${index + 1}?`)
        .replaceAll('"ANSWER"', JSON.stringify(answer(index + 1))),
    ),
  )
  const conversation = { ...lines.find((line) => line.conversation)?.conversation, id, title: 'A long one' }
  return [JSON.stringify(lines[0]), JSON.stringify({ conversation }), ...events.flat(), '{"end":true}'].join('\n')
}
