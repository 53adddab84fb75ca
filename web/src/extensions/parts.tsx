// What the lists of extensions are made of.
import type { Schemas } from '../api/types'
import { ExactText } from '../ui/ExactText'
import { Badge } from '../ui/States'
import { t } from './strings'

export type Scope = Schemas['Skill']['scope']

export const ScopeBadge = ({ scope }: { scope: Scope }) => <Badge>{t(`scope_${scope}`)}</Badge>

export const Path = ({ path }: { path?: string }) =>
  path && (
    <code className="extension-path">
      <ExactText text={path} />
    </code>
  )

/** Text exactly as it is, in a box that scrolls. */
export function Verbatim({ label, text }: { label: string; text: string }) {
  return (
    <pre className="verbatim extension-text" role="group" aria-label={label} tabIndex={0}>
      <ExactText text={text} />
    </pre>
  )
}
