import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { Button } from './Button'
import { isComposing, Keys, matches } from './keys'
import { Page } from './Page'
import { ErrorNote } from './States'
import { t } from './strings'

interface FormPageProps {
  title: string
  /** Where Cancel leads. */
  back: string
  action: string
  /** A second way of submitting. */
  otherAction?: string
  saving: { isPending: boolean; error: unknown }
  onCancel: () => void
  onSubmit: (other: boolean) => void
  children: ReactNode
}

/** A long form, whose buttons and failure stay in view. */
export function FormPage({ title, back, action, otherAction, saving, onCancel, onSubmit, children }: FormPageProps) {
  const submit = (form: HTMLFormElement | null, other = false) => {
    if (!saving.isPending && form?.reportValidity()) onSubmit(other)
  }
  return (
    <Page title={title}>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- it hears the keys of its fields */}
      <form
        className="form-page"
        // Enter in a field must not start work that costs money.
        onSubmit={(event) => event.preventDefault()}
        onKeyDown={(event) => {
          if (!matches(event, 'Mod+Enter') || isComposing(event)) return
          event.preventDefault()
          submit(event.currentTarget)
        }}
      >
        <div className="scroller">
          <div className="form-fields">{children}</div>
        </div>
        <footer>
          <div className="stack">
            <ErrorNote error={saving.error} />
            <div className="form-actions">
              <Link className="button ghost" href={back} onClick={onCancel}>
                {t('cancel')}
              </Link>
              {otherAction && (
                <Button onClick={(event) => submit(event.currentTarget.form, true)}>{otherAction}</Button>
              )}
              <Button variant="primary" busy={saving.isPending} onClick={(event) => submit(event.currentTarget.form)}>
                {action}
                <span className="key-hint" aria-hidden>
                  <Keys chord="Mod+Enter" />
                </span>
              </Button>
            </div>
          </div>
        </footer>
      </form>
    </Page>
  )
}
