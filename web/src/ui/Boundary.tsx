import { Component, Suspense, type ReactNode } from 'react'
import { ErrorState, Loading } from './States'

/** Keeps a lazy or failing part from taking the rest of the page with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {}

  static getDerivedStateFromError = (error: unknown) => ({ error })

  override render() {
    if (this.state.error) return <ErrorState error={this.state.error} onRetry={() => location.reload()} />
    return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>
  }
}
