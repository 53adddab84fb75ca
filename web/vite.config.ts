import react from '@vitejs/plugin-react'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import { defineConfig, type Plugin } from 'vitest/config'

/** The binary embeds the assets as they are sent. Above quality 9, Brotli would take most of the build’s time. */
const compressAssets: Plugin = {
  name: 'compress-assets',
  writeBundle({ dir = '' }) {
    const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 }
    for (const name of readdirSync(join(dir, 'assets'))) {
      const path = join(dir, 'assets', name)
      if (name.endsWith('.wasm')) writeFileSync(`${path}.br`, brotliCompressSync(readFileSync(path), { params }))
      else writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 9 }))
      rmSync(path)
    }
  },
}

export default defineConfig({
  plugins: [react(), compressAssets],
  build: {
    outDir: '../internal/server/bundle/dist',
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 900,
  },
  worker: { format: 'es' },
  test: { include: ['src/**/*.test.{ts,tsx}'] },
})
