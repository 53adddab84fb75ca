// Markdown becomes React elements and never HTML, so whatever a model writes stays text and requests nothing outside.
import './markdown.css'
import { Square, SquareCheck } from 'lucide-react'
import type { MarkedToken, Token, Tokens } from 'marked'
import { parseEntities } from 'parse-entities'
import { Fragment, memo, useMemo, useState, type ReactNode } from 'react'
import { Link as PageLink } from 'wouter'
import { FileLink } from '../files/FileLink'
import { inAddress, inCodeSpan, inText } from '../files/references'
import { useLanguage } from '../i18n'
import { CopyButton } from '../ui/Button'
import { useHighlighter } from '../ui/useHighlighter'
import { AnswerImage } from './AnswerImage'
import { growingParser, parseBlocks, safeAddress } from './blocks'
import { Diagram } from './Diagram'
import { Formula } from './Formula'
import type { MathToken } from './maths'
import { t } from './strings'

/** A link to an earlier conversation, as the recall tool gives it. No other page of the workbench can be linked to. */
const conversationAddress = /^\/c\/[a-z\d]{12}(-\d+)?(\?seq=\d+)?$/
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
      <Fenced token={token} plain={last && token.text.length > maxGrowingCode} />
    ) : (
      element(token)
    )
  },
  (before, after) => before.block.raw === after.block.raw && before.last === after.last,
)

/** `linked` says that the tokens are inside a link, where nothing may become another. */
const draw = (tokens: Token[], linked = false) =>
  tokens.map((token, index) => <Fragment key={index}>{element(token as MarkedToken, linked)}</Fragment>)

const decode = (text: string) => (text.includes('&') ? parseEntities(text, { nonTerminated: false }) : text)

function element(token: MarkedToken | MathToken, linked = false): ReactNode {
  switch (token.type) {
    case 'space':
    case 'def':
      return null
    case 'text':
      if (token.tokens) return draw(token.tokens, linked)
      return linked ? decode(token.text) : withFileLinks(decode(token.text))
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
      return <token.type>{draw(token.tokens, linked)}</token.type>
    case 'br':
    case 'hr':
      return <token.type />
    case 'codespan': {
      const reference = !linked && inCodeSpan(token.text)
      const code = <code>{token.text}</code>
      return reference ? <FileLink to={reference}>{code}</FileLink> : code
    }
    case 'math':
      return (
        <Formula tex={token.text} display={token.display}>
          <span className={token.display ? 'formula-source' : undefined}>{token.raw.trim()}</span>
        </Formula>
      )
    case 'code':
      return <Fenced token={token} />
    case 'link':
      return <Link token={token} />
    case 'image':
      return <AnswerImage address={decode(token.href)} description={decode(token.text)} linked={linked} />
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

function withFileLinks(text: string) {
  if (!/:\d/.test(text)) return text
  return inText(text).map(({ text: piece, reference }, index) =>
    reference ? (
      <FileLink key={index} to={reference}>
        {piece}
      </FileLink>
    ) : (
      piece
    ),
  )
}

function Link({ token }: { token: Tokens.Link }) {
  const address = decode(token.href)
  const content = draw(token.tokens, true)
  const href = safeAddress(address)
  if (href)
    return (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {content}
      </a>
    )
  if (conversationAddress.test(address)) return <PageLink href={address}>{content}</PageLink>
  const reference = inAddress(address)
  return <span title={token.href}>{reference ? <FileLink to={reference}>{content}</FileLink> : content}</span>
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

/** A fenced block. One that is still being written, or was cut off, shows as code. */
function Fenced({ token, plain }: { token: Tokens.Code; plain?: boolean }) {
  const code = <Code token={token} plain={plain} />
  const language = token.lang?.toLowerCase()
  if (language !== 'mermaid' && language !== 'math') return code
  if (!/(?:```|~~~)$/.test(token.raw.trimEnd()) || !token.text) return code
  if (language === 'mermaid') return <Diagram source={token.text}>{code}</Diagram>
  return (
    <Formula tex={token.text} display>
      {code}
    </Formula>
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
