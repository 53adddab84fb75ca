import { CircleAlert, CircleCheck, X } from 'lucide-react'
import { Toast } from 'radix-ui'
import { Button } from './Button'
import { t } from './strings'
import { dismissToast, useToasts } from './toast'

export function Toaster() {
  const { toasts } = useToasts()
  return (
    <Toast.Provider label={t('notifications')}>
      {toasts.map(({ text, tone = 'success', action }) => (
        <Toast.Root
          key={text}
          className="toast row"
          data-tone={tone}
          // Clicks pass through unless it has an action. Over a dialog, Radix would override a class.
          style={{ pointerEvents: action ? 'auto' : 'none' }}
          duration={tone === 'success' && !action ? 4000 : 10_000}
          onOpenChange={() => dismissToast(text)}
        >
          {tone === 'success' ? <CircleCheck /> : <CircleAlert />}
          <Toast.Description className="grow">{text}</Toast.Description>
          {action && (
            <>
              <Toast.Action asChild altText={action.label}>
                <Button small onClick={action.run}>
                  {action.label}
                </Button>
              </Toast.Action>
              <Toast.Close asChild>
                <Button small variant="ghost" className="icon" icon={X} aria-label={t('close')} />
              </Toast.Close>
            </>
          )}
        </Toast.Root>
      ))}
      <Toast.Viewport className="toasts" label={t('notifications')} />
    </Toast.Provider>
  )
}
