import { Fact } from '../../approvals/Effects'
import { inLanguage } from '../../i18n'
import { Disclosure } from '../../ui/Disclosure'
import { Badge } from '../../ui/States'
import { savedMethod, type Saved, type Service } from './queries'
import { toolDescription } from '../toolStrings'
import { t } from './strings'

/** How a service is connected, what it was granted, and the tools that it gives. */
export function ServiceDetails({ service, saved }: { service: Service; saved: Saved }) {
  const method = savedMethod(service)
  const tools = service.tools.filter(({ writes }) => !writes || !saved.read_only)
  const counts = [
    t('tools', { count: tools.length }),
    saved.scopes.length && t('scopes', { count: saved.scopes.length }),
  ]
  return (
    <Disclosure line={<span className="small muted">{counts.filter(Boolean).join(' · ')}</span>}>
      <dl className="facts small service-facts">
        {method && (
          <>
            <dt>{t('method')}</dt>
            <dd>{inLanguage(method.title)}</dd>
          </>
        )}
        {method?.fields.map(({ name, label }) => (
          <Fact
            key={name}
            label={inLanguage(label)}
            values={[saved.secrets.includes(name) ? t('inVault') : saved.settings[name]]}
          />
        ))}
        <Fact label={t('granted')} values={saved.scopes} />
      </dl>
      <ul className="plain-list server-offer">
        {tools.map(({ name, description, writes }) => (
          <li key={name}>
            <div className="grow">
              <div className="setting-label">
                <code>{name}</code>
                {writes && <Badge tone="warning">{t('asksFirst')}</Badge>}
              </div>
              <p className="small muted">{toolDescription(name) ?? description}</p>
            </div>
          </li>
        ))}
      </ul>
    </Disclosure>
  )
}
