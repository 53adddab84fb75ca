import { useState } from 'react'
import { Button } from './Button'
import { Disclosure } from './Disclosure'
import { TextField } from './Field'
import { Form } from './Form'
import { ErrorNote } from './States'
import { t } from './strings'
import { useAttempt } from './useAttempt'

interface PasteAnswerProps {
  /** The line that opens it, and the field's label. */
  line?: string
  label?: string
  onAnswer: (text: string) => Promise<unknown>
}

/** Takes what a sign-in ended with, for when the browser cannot hand that to Ambit by itself. */
export function PasteAnswer({ line = t('otherMachine'), label = t('finalAddress'), onAnswer }: PasteAnswerProps) {
  const [text, setText] = useState('')
  const { busy, error, attempt } = useAttempt()
  return (
    <Disclosure line={<span className="small">{line}</span>}>
      <Form className="field-with-button" onSubmit={() => attempt(() => onAnswer(text.trim()))}>
        <TextField className="mono" label={label} value={text} onChange={({ target }) => setText(target.value)} />
        <Button type="submit" busy={busy} disabled={!text.trim()}>
          {t('finish')}
        </Button>
      </Form>
      <ErrorNote error={error} />
    </Disclosure>
  )
}
