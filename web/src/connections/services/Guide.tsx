import { useQuery } from '@tanstack/react-query'
import type { Schemas } from '../../api/types'
import { inLanguage } from '../../i18n'
import { CopyButton } from '../../ui/Button'
import { OutsideLink } from '../../ui/OutsideLink'
import { ErrorNote } from '../../ui/States'
import { guideQuery } from './queries'
import { t } from './strings'

/** What to do at the service first. The choice holds no secret. */
export function Guide({ name, choice }: { name: string; choice: Schemas['ConnectionChoice'] }) {
  const { data: guide, error } = useQuery(guideQuery(name, choice))
  if (!guide?.steps.length) return <ErrorNote error={error} />
  return (
    <ol className="plain-list setup-steps" aria-label={t('steps')}>
      {guide.steps.map(({ text, link, copy }, index) => (
        <li key={index}>
          <div className="grow">
            <p>
              {inLanguage(text)} {link && <OutsideLink url={link} />}
            </p>
            {copy && (
              <div className="setup-copy">
                <pre className="grow" role="group" aria-label={t('stepText', { number: index + 1 })} tabIndex={0}>
                  {copy}
                </pre>
                <CopyButton text={copy} label={t('copyStep', { number: index + 1 })} />
              </div>
            )}
          </div>
        </li>
      ))}
    </ol>
  )
}
