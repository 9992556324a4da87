// Your own script: put a `js/custom.js` in the folder that `site.templates` names.
