<?xml version="1.0" encoding="utf-8"?>
{% set home = site.url and links.folder_url(site.url) ~ folder %}
{% set urn = "urn:benchpages:" ~ (history.branch | urlencode) %}
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ urn }}:{{ history.line[0].sha if history.line else "regressions" }}</id>
<title>{{ site.title }}: regressions</title>
<author><name>{{ site.title }}</name></author>
<updated>{{ words.timestamp(feed | map(attribute="1.date") | max | default(0)) }}</updated>
<link rel="self" href="{{ home }}regressions.xml"/>
<link href="{{ links.changes_url(home) }}"/>
{% for before, commit, changes in feed %}
{# Open ones come first, so the title names a state only when none is left open. #}
{% set worst = changes[0] %}
<entry>
<id>{{ urn }}:regression:{{ commit.sha }}</id>
<title>{{ worst.state | capitalize ~ ": " if worst.state != "open" }}{{ words.short_name(worst.series.benchmark) }} {{ words.change_text(worst.ratio, true, worst.unit) }}{{ ", and %d more," % (changes | length - 1) if changes | length > 1 }} at {{ commit.sha[:8] }}</title>
<updated>{{ words.timestamp(commit.date) }}</updated>
<link href="{{ links.changes_url(home, commit.sha) }}"/>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
<p>{{ commit.subject }}{% if diff_url(before, commit) %} (<a href="{{ diff_url(before, commit) }}">diff</a>){% endif %}</p>
<ul>
{% for change in changes[:10] %}
<li><a href="{{ links.series_url(home, change.series, change.commit.sha) }}">{{ change.series.name }}</a> on {{ sheets[change.table].label }}: {{ readable(change.before, sheets[change.table].table.shown_unit(change.row, change.unit)) }} → {{ readable(change.after, sheets[change.table].table.shown_unit(change.row, change.unit)) }} ({{ change.state }})</li>
{% endfor %}
{% if changes | length > 10 %}<li>and {{ changes | length - 10 }} more</li>{% endif %}
</ul>
</div></content>
</entry>
{% endfor %}
</feed>
