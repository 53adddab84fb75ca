import { Check, Upload } from 'lucide-react'
import { useEffect, useState } from 'react'
import { useSearchParams } from 'wouter'
import { api, data } from '../api/client'
import { languages, useLanguage } from '../i18n'
import { setPreferences } from '../platform/preferences'
import { routes } from '../platform/routes'
import { ProviderForm } from '../providers/ProviderForm'
import { useImport } from '../transfer/useImport'
import { Brand } from '../ui/Brand'
import { Button } from '../ui/Button'
import { restoreFocus } from '../ui/Page'
import { FolderPicker } from '../workspaces/FolderPicker'
import { TrustReview } from '../workspaces/TrustReview'
import { t } from './firstRunStrings'

const steps = ['model', 'folder', 'trust'] as const

/** Holds the folder that has been picked, if any, from the first step until the last, so that a reload goes on. */
const progressKey = 'ambit.firstRun'

/** A link to another page, such as a conversation, leads there all the same. */
export const resumesFirstRun = () => location.pathname === '/' && localStorage.getItem(progressKey) !== null

interface Props {
  hasModel: boolean
  /** It is given the folder to work in, or "" for none, and the page to go to if that is not a new conversation. */
  onDone: (workspace: string, page?: string) => void
}

/** Three steps to a first answer, or an import that brings a model. */
export function FirstRun({ hasModel, onDone }: Props) {
  const [query] = useSearchParams()
  const [workspace, setWorkspace] = useState(() => query.get('workspace') ?? localStorage.getItem(progressKey) ?? '')
  const [picked, setPicked] = useState(Boolean(workspace))
  const [connected, setConnected] = useState(hasModel)
  const step = !connected ? 'model' : picked ? 'trust' : 'folder'
  useEffect(() => {
    if (step) restoreFocus()
  }, [step])
  useEffect(() => localStorage.setItem(progressKey, workspace), [workspace])
  const pick = (path: string) => {
    setWorkspace(path)
    setPicked(true)
  }
  const finish = (path: string) => {
    localStorage.removeItem(progressKey)
    onDone(path)
  }
  const importing = useImport(async ({ sign_in }) => {
    if (!(await data(api.GET('/api/v1/state'))).set_up) return
    localStorage.removeItem(progressKey)
    onDone('', sign_in.some(({ kind }) => kind === 'provider') ? routes.settings('providers') : undefined)
  })
  return (
    <main className="first-run">
      <header className="row">
        <Brand />
        <OtherLanguage />
      </header>
      <div className="first-run-body stack">
        <ol className="steps plain-list" aria-label={t('steps')}>
          {[t('stepModel'), t('stepFolder'), t('stepTrust')].map((name, index) => (
            <li key={name} aria-current={steps[index] === step ? 'step' : undefined}>
              <span className="step-number">{index < steps.indexOf(step) ? <Check /> : index + 1}</span>
              {name}
            </li>
          ))}
        </ol>
        <hgroup>
          <h1 tabIndex={-1}>{t(`${step}Title`)}</h1>
          <p className="muted">{t(`${step}Lead`)}</p>
        </hgroup>
        {step === 'model' && <ProviderForm makeDefault submitLabel={t('continue')} onDone={() => setConnected(true)} />}
        {step === 'model' && (
          <p className="row muted">
            {t('moving')}
            <Button icon={Upload} busy={importing.busy} onClick={importing.choose}>
              {t('import')}
            </Button>
          </p>
        )}
        {importing.elements}
        {step === 'folder' && (
          <FolderPicker start={workspace} onPick={pick}>
            <Button onClick={() => finish('')}>{t('noFolder')}</Button>
          </FolderPicker>
        )}
        {step === 'trust' && (
          <TrustReview workspace={workspace} onDone={finish}>
            <Button variant="ghost" className="step-back" onClick={() => setPicked(false)}>
              {t('back')}
            </Button>
            <Button onClick={() => finish(workspace)}>{t('notNow')}</Button>
          </TrustReview>
        )}
      </div>
    </main>
  )
}

function OtherLanguage() {
  const current = useLanguage()
  return languages
    .filter((language) => language !== current)
    .map((language) => (
      <Button key={language} variant="ghost" lang={language} onClick={() => setPreferences({ language })}>
        {new Intl.DisplayNames(language, { type: 'language' }).of(language)}
      </Button>
    ))
}
