import type { ReactNode } from 'react'
import { baseName, formatAgo, formatDateTime } from '../i18n/format'
import { t } from './strings'

/** Which conversation a result is, where and when. */
export function ResultHeading({
  title,
  workspace,
  time,
  children,
}: {
  title: string
  workspace: string
  time: string
  children?: ReactNode
}) {
  return (
    <span className="row">
      <span className="truncate result-title">{title || t('untitled')}</span>
      {children}
      <span className="result-place">
        {workspace && (
          <span className="truncate" title={workspace}>
            {baseName(workspace)}
          </span>
        )}
        <time dateTime={time} title={formatDateTime(time)}>
          {formatAgo(time)}
        </time>
      </span>
    </span>
  )
}
