import { Hono } from 'hono';
import { html, raw } from 'hono/html';
import { NONCE, secureHeaders } from 'hono/secure-headers';
import { renderHistory, renderOverview } from '../api/overview.ts';
import type { Context } from '../engine/driver.ts';

// Swapping only what changed keeps a selection, and the scroll position, while nothing does.
const REFRESH = `
const main = document.querySelector('main');
let last = main.innerHTML;
setInterval(async () => {
  const text = await fetch(location.href).then((reply) => reply.text(), () => undefined);
  document.querySelector('#offline').hidden = text !== undefined;
  const next = text && new DOMParser().parseFromString(text, 'text/html').querySelector('main')?.innerHTML;
  if (next && next !== last) main.innerHTML = last = next;
}, 1500);
`;

/** The CloudWatch widget's view, refreshing itself, with each resource's history a click away. */
export function createPages(context: Context): Hono {
  const page = (content: string, nonce: string | undefined): ReturnType<typeof html> => html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width">
      <meta name="color-scheme" content="light dark">
      <title>trueup</title>
      <body style="max-width:1200px;margin:24px auto;padding:0 16px;font-family:system-ui,sans-serif">
        <h1 style="font-size:20px"><a href="/" style="color:inherit;text-decoration:none">trueup</a> <small style="font-weight:400;opacity:.6">${context.installation.name}</small></h1>
        <p id="offline" hidden>The server does not answer. This is what it last said.</p>
        <main>${raw(content)}</main>
        <script nonce="${nonce}">${raw(REFRESH)}</script>
      </body>
    </html>`;
  const headers = secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: ["'none'"],
      scriptSrc: [NONCE],
      styleSrc: ["'unsafe-inline'"],
      connectSrc: ["'self'"],
    },
  });
  const linkTo = (key: string): string => `/history?key=${encodeURIComponent(key)}`;
  return new Hono()
    .get('/', headers, async (http) =>
      http.html(page(await renderOverview(context, { linkTo }), http.get('secureHeadersNonce'))),
    )
    .get('/history', headers, async (http) => {
      const key = http.req.query('key') ?? '';
      if (!/^[\w.@=+/-]{1,700}$/.test(key)) return http.notFound();
      return http.html(page(await renderHistory(context, key), http.get('secureHeadersNonce')));
    });
}
