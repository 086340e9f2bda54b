import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  resolve: { conditions: ['offshoot-source', ...defaultClientConditions] },
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    // The first with both light-dark() and AbortSignal.any().
    target: ['chrome123', 'firefox124', 'safari17.5'],
  },
  server: { proxy: { '/v1': 'http://127.0.0.1:7420' } },
});
