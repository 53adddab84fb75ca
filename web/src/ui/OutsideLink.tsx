import { ExternalLink } from 'lucide-react'
import { t } from './strings'

/** Parses the address of a web page. Any other, such as a script's, gives nothing. */
export function webAddress(url: string) {
  const parsed = URL.canParse(url) ? new URL(url) : undefined
  return parsed?.protocol === 'https:' || parsed?.protocol === 'http:' ? parsed : undefined
}

/** Says whether a secret that was saved for one address also serves the other. */
export const sameOrigin = (a: string, b: string) => webAddress(a.trim())?.origin === webAddress(b.trim())?.origin

/** A link that opens in a new tab, named for its host. */
export function OutsideLink({ url, className = 'sign-in-link' }: { url: string; className?: string }) {
  const address = webAddress(url)
  return (
    address && (
      <a className={className} href={address.href} target="_blank" rel="noreferrer">
        {t('openPage', { host: address.host })}
        <ExternalLink />
      </a>
    )
  )
}
