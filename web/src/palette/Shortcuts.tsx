import { listCommands } from '../ui/commands'
import { Dialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Keys } from '../ui/keys'
import { t } from './strings'

function Table({ heading, rows }: { heading: string; rows: { label: string; chord?: string }[] }) {
  return (
    <section>
      <h3 className="muted small">{heading}</h3>
      <dl className="shortcuts">
        {rows.map(
          ({ label, chord }) =>
            chord && (
              <div key={chord} className="row">
                <dt className="grow">{label}</dt>
                <dd>
                  <Keys chord={chord} />
                </dd>
              </div>
            ),
        )}
      </dl>
    </section>
  )
}

export function openShortcuts() {
  showDialog((close) => (
    <Dialog title={t('shortcuts')} onClose={close}>
      <div className="stack shortcut-tables" tabIndex={0}>
        <Table heading={t('anywhere')} rows={listCommands()} />
        <Table
          heading={t('composer')}
          rows={[
            { label: t('send'), chord: 'Enter' },
            { label: t('queue'), chord: 'Alt+Enter' },
            { label: t('newLine'), chord: 'Shift+Enter' },
            { label: t('findFile'), chord: '@' },
            { label: t('findCommand'), chord: '/' },
          ]}
        />
      </div>
    </Dialog>
  ))
}
