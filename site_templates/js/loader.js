// The one plain script of a page. Browsers fetch no module from `file://`, but they do take one from a `data:`
// URL. So `benchpages/site/scripts.py` puts the modules' text before this, and an import map names each.
{
  const urlOf = (name, source) =>
    `data:text/javascript;charset=utf-8,${encodeURIComponent(`${source}\n//# sourceURL=${name}`)}`;
  const modules = Object.entries(document.currentScript.modules);
  const imports = Object.fromEntries(modules.map(([name, source]) => [name, urlOf(name, source)]));
  // Written rather than appended, so that the modules run once the page is parsed and before it is painted.
  document.write(
    `<script type="importmap">${JSON.stringify({ imports })}</script>`,
    '<script type="module" blocking="render">import "js/main.js";</script>',
  );
}
