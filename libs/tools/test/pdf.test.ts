import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { makePdf, SCANNED_PAGE, textPage } from '#test/makePdf';
import { serve } from './support/peers.js';
import { openToolbox } from './support/toolbox.js';

const REPORT = makePdf(
  textPage(['Tide tables', 'High water at noon']),
  textPage(['満潮は正午です'], 'ja'),
  SCANNED_PAGE,
  textPage(['中午涨潮'], 'zh'),
  textPage(['정오에만조'], 'ko'),
);

function readAs(bytes: Buffer, input = {}, signal?: AbortSignal) {
  const { call, folder } = openToolbox();
  writeFileSync(join(folder, 'report'), bytes);
  return call('read', { path: 'report', ...input }, signal);
}

test('read gives the text by pages, in CJK scripts too, and says that a scan has none', async () => {
  expect((await readAs(REPORT)).text.split('\n\n')).toEqual([
    '[Page 1 of 5]\nTide tables\nHigh water at noon',
    '[Page 2 of 5]\n満潮は正午です',
    expect.stringMatching(/^\[Page 3 of 5\]\n\(This page has no text/),
    '[Page 4 of 5]\n中午涨潮',
    '[Page 5 of 5]\n정오에만조',
  ]);
});

test('a filled form gives its values, which are not part of the text', async () => {
  const fields = [
    '/FT /Tx /T (name) /V (Ada Lovelace)',
    '/FT /Tx /T (f1_02) /TU (Town) /V (London)',
    '/FT /Tx /T (blank)',
    '/FT /Ch /T (title) /Opt [[(1) (Dr)] [(2) (Ms)]] /V (2)',
    '/FT /Tx /T (f1_03) /TU (Town) /V (London)',
    '/FT /Tx /T (hidden) /F 2 /V (x)',
    '/FT /Tx /T (password) /Ff 8192 /V (x)',
    '/FT /Btn /T (agrees) /V /Yes',
    '/FT /Btn /T (objects) /V /Off',
  ].map((field) => `<< /Type /Annot /Subtype /Widget /Rect [20 20 200 40] ${field} >>`);
  const form = makePdf(textPage(['Application']))
    .toString()
    .replace('/Contents', `/Annots [${fields.join(' ')}] /Contents`)
    .replace('/Catalog', `/Catalog /AcroForm << /Fields [${fields[0]}] >>`);
  expect((await readAs(Buffer.from(form))).text).toBe(
    '[Page 1 of 1]\nApplication\n[Form fields]\nname: Ada Lovelace\nTown: London\ntitle: Ms\nTown: London\nagrees: Yes',
  );
});

test('a page that has only a filled field is still said to have no text', async () => {
  const field = '<< /Type /Annot /Subtype /Widget /Rect [20 20 200 40] /FT /Tx /T (name) /V (Ada) >>';
  const form = makePdf(textPage([]))
    .toString()
    .replace('/Contents', `/Annots [${field}] /Contents`)
    .replace('/Catalog', `/Catalog /AcroForm << /Fields [${field}] >>`);
  expect((await readAs(Buffer.from(form))).text).toMatch(/has no text.*\n\[Form fields\]\nname: Ada$/);
});

test('offset and limit count pages', async () => {
  expect((await readAs(REPORT, { offset: 2, limit: 1 })).text).toBe(
    '[Page 2 of 5]\n満潮は正午です\n\n[Continue with offset 3.]',
  );
  expect(await readAs(REPORT, { offset: 6 })).toEqual({
    isError: true,
    text: 'offset 6 is past the end: the last page is 5.',
  });
});

test('web_fetch stops at a whole page, and cuts only one that is too long by itself', async () => {
  const pdf = makePdf(textPage(['a'.repeat(80)]), textPage(['b'.repeat(80), 'c'.repeat(80)]));
  const { url } = await serve((request, response) => {
    const size = request.url === '/huge' ? 2 ** 30 : pdf.length;
    response.writeHead(200, { 'content-type': 'application/octet-stream', 'content-length': size }).write(pdf);
  });
  const { call } = openToolbox({ tools: { allowPrivateNetwork: true } });
  expect((await call('web_fetch', { url, maxChars: 100 })).text).toMatch(
    /^\[Page 1 of 2\]\na{80}\n\n\[Continue with page 2\.\]$/,
  );
  expect((await call('web_fetch', { url, maxChars: 100, page: 2 })).text).toMatch(
    /b{80}\nc{19}\n\[This page is cut at 100/,
  );
  expect((await call('web_fetch', { url: `${url}/huge` })).text).toMatch(/larger than 25 MiB/);
});

test('names the cause for a damaged, a locked and an abandoned one', async () => {
  expect((await readAs(REPORT.subarray(0, 40))).text).toMatch(/^Could not read the PDF: it is damaged/);
  const lock = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${'11'.repeat(32)}> /U <${'22'.repeat(32)}> >>`;
  expect((await readAs(Buffer.from(REPORT.toString().replace('/Root', `${lock} /Root`)))).text).toMatch(
    /needs a password/,
  );
  const stop = new AbortController();
  const reading = readAs(REPORT, {}, stop.signal);
  stop.abort();
  expect((await reading).text).toMatch(/was stopped/);
});

test('a small file that unpacks to gigabytes is stopped', async () => {
  const mebibyte = deflateRawSync(Buffer.alloc(2 ** 20, ' '), { finishFlush: constants.Z_FULL_FLUSH });
  const bomb = Buffer.concat([Buffer.from([0x78, 0x9c]), ...Array<Buffer>(2000).fill(mebibyte)]);
  expect(await readAs(makePdf(bomb))).toEqual({ isError: true, text: expect.stringMatching(/more than 512 MiB/) });
});
