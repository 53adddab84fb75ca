import './diff.css'
import { Fragment } from 'react'
import { ExactText } from '../ui/ExactText'
import { cutAtSpans } from './pieces'
import type { LineStyle } from './rows'

/** One line of code: coloured, with its changed words marked, wrapped, and with nothing invisible. */
export function Code({ text, tokens = [{ text }], spans = [] }: { text: string } & LineStyle) {
  return (
    <span className="line-code">
      {cutAtSpans(tokens, spans).map((piece, index) => {
        const content = piece.tokens.map((token, at) =>
          token.className ? (
            <span key={at} className={token.className}>
              <ExactText text={token.text} />
            </span>
          ) : (
            <ExactText key={at} text={token.text} />
          ),
        )
        return piece.changed ? <mark key={index}>{content}</mark> : <Fragment key={index}>{content}</Fragment>
      })}
    </span>
  )
}
