// Markdown becomes React elements and never HTML, so whatever a model writes stays text and requests nothing.
import './markdown.css'
import { ImageOff, Square, SquareCheck } from 'lucide-react'
import type { MarkedToken, Token, Tokens } from 'marked'
import { parseEntities } from 'parse-entities'
import { Fragment, memo, useMemo, useState, type ReactNode } from 'react'
import { useLanguage } from '../i18n'
import { CopyButton } from '../ui/Button'
import { useHighlighter } from '../ui/useHighlighter'
import { growingParser, parseBlocks, safeAddress } from './blocks'
import { t } from './strings'

/** Longer code is coloured only once it has stopped growing. */
const maxGrowingCode = 4000
/** Settled blocks are passed over this many at a time, so that a long reply costs no more to extend than a short one. */
const groupSize = 32

export function Markdown({ text }: { text: string }) {
  const blocks = useMemo(() => parseBlocks(text), [text])
  return <div className="markdown">{draw(blocks)}</div>
}

export function StreamingMarkdown({ text }: { text: string }) {
  const [parse] = useState(growingParser)
  const blocks = useMemo(() => parse(text), [parse, text])
  return (
    <div className="markdown">
      {Array.from({ length: Math.ceil(blocks.length / groupSize) }, (_, index) => {
        const end = (index + 1) * groupSize
        return <Group key={index} blocks={blocks.slice(end - groupSize, end)} last={end >= blocks.length} />
      })}
    </div>
  )
}

const Group = memo(
  function Group({ blocks, last }: { blocks: Token[]; last: boolean }) {
    return blocks.map((block, index) => <Block key={index} block={block} last={last && index === blocks.length - 1} />)
  },
  (before, after) =>
    before.last === after.last &&
    before.blocks.length === after.blocks.length &&
    before.blocks.every((block, index) => block === after.blocks[index]),
)

const Block = memo(
  function Block({ block, last }: { block: Token; last: boolean }) {
    useLanguage()
    const token = block as MarkedToken
    return token.type === 'code' ? (
      <Code token={token} plain={last && token.text.length > maxGrowingCode} />
    ) : (
      element(token)
    )
  },
  (before, after) => before.block.raw === after.block.raw && before.last === after.last,
)

const draw = (tokens: Token[]) =>
  tokens.map((token, index) => <Fragment key={index}>{element(token as MarkedToken)}</Fragment>)

const decode = (text: string) => (text.includes('&') ? parseEntities(text, { nonTerminated: false }) : text)

function element(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'space':
    case 'def':
      return null
    case 'text':
      return token.tokens ? draw(token.tokens) : decode(token.text)
    case 'escape':
      return token.text
    case 'paragraph':
      return <p>{draw(token.tokens)}</p>
    case 'heading': {
      const Heading = `h${Math.min(token.depth + 1, 6)}` as 'h2'
      return <Heading>{draw(token.tokens)}</Heading>
    }
    case 'strong':
    case 'em':
    case 'del':
    case 'blockquote':
      return <token.type>{draw(token.tokens)}</token.type>
    case 'br':
    case 'hr':
      return <token.type />
    case 'codespan':
      return <code>{token.text}</code>
    case 'code':
      return <Code token={token} />
    case 'link':
      return <Link token={token} />
    case 'image':
      return (
        <span className="image-placeholder">
          <ImageOff /> {t('image')}
          {token.text && `: ${token.text}`} <code>{token.href.slice(0, 200)}</code>
        </span>
      )
    case 'list': {
      const items = token.items.map((item, index) => (
        <li key={index} className={item.task ? 'task' : undefined}>
          {draw(item.tokens)}
        </li>
      ))
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>
    }
    case 'checkbox':
      return token.checked ? (
        <SquareCheck role="img" aria-label={t('done')} />
      ) : (
        <Square role="img" aria-label={t('notDone')} />
      )
    case 'table':
      return <Table token={token} />
    case 'html':
      return token.block ? <p className="as-written">{token.raw.trimEnd()}</p> : token.raw
    default:
      return token.raw
  }
}

function Link({ token }: { token: Tokens.Link }) {
  const href = safeAddress(decode(token.href))
  if (!href) return <span title={token.href}>{draw(token.tokens)}</span>
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {draw(token.tokens)}
    </a>
  )
}

function Table({ token: { header, rows, align } }: { token: Tokens.Table }) {
  const cells = (Cell: 'th' | 'td', row: Tokens.TableCell[]) =>
    row.map((cell, index) => (
      <Cell
        key={index}
        className={/\S{32}/.test(cell.text) ? 'long-word' : undefined}
        style={{ textAlign: align[index] ?? 'start' }}
      >
        {draw(cell.tokens)}
      </Cell>
    ))
  return (
    <div className="markdown-table" role="group" aria-label={t('table')} tabIndex={0}>
      <table>
        <thead>
          <tr>{cells('th', header)}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>{cells('td', row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

function Code({ token: { text, lang }, plain }: { token: Tokens.Code; plain?: boolean }) {
  const language = lang?.split(/[\s:]/)[0] ?? ''
  const highlight = useHighlighter()
  const coloured = useMemo(() => {
    const lines = plain ? undefined : highlight?.(text, language)
    return lines?.map((line, row) => (
      <Fragment key={row}>
        {row > 0 && '\n'}
        {line.map((piece, index) =>
          piece.className ? (
            <span key={index} className={piece.className}>
              {piece.text}
            </span>
          ) : (
            piece.text
          ),
        )}
      </Fragment>
    ))
  }, [highlight, text, language, plain])
  return (
    <div className="code-block">
      <div className="row">
        <span className="grow truncate">{lang || t('code')}</span>
        <CopyButton text={text} label={t('copyCode')} />
      </div>
      <pre tabIndex={0}>
        <code>{coloured ?? text}</code>
      </pre>
    </div>
  )
}
