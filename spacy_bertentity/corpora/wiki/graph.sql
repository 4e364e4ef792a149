-- From the parsed pages (`parsed`) and their properties (`props`) to links and entities.
-- The links give the counts #(m, e) of Section 3.2 of Broscheit (2019).

CREATE MACRO spaced(title) AS replace(title, '_', ' ');
CREATE MACRO unqualified(name) AS regexp_replace(name, ' \([^()]*\)$', '');

-- Texts stay in `parsed`, where `batch` and `place` find them. No statement gathers texts by an
-- aggregate, which DuckDB could not do on disk.
CREATE TABLE pages AS
SELECT
    title, batch, place, redirect, item,
    coalesce(name, spaced(title)) AS name,
    coalesce(is_section, false) AS is_section,
    coalesce(is_disambiguation OR disambiguates.number IS NOT NULL, false) AS is_disambiguation,
    coalesce(is_skimmed, false) AS is_skimmed,
    coalesce(len(links), 0) > 0 AS has_links,
    coalesce(length(text), 0) AS characters,
    characters > 0 AS has_text,
    -- As in "A barge is a boat."
    coalesce(title[2:] = lower(title[2:])
        AND contains(lead[:80], ' ' || lower(unqualified(spaced(title))) || ' '), false) AS is_noun
FROM parsed
LEFT JOIN (SELECT number, value AS item FROM props WHERE property = 'wikibase_item') USING (number)
LEFT JOIN (SELECT number FROM props WHERE property = 'disambiguation') AS disambiguates
    ON disambiguates.number = parsed.number
QUALIFY row_number() OVER (PARTITION BY title ORDER BY batch DESC, place DESC, item) = 1;

-- What describes a page that has no lead. Editors write "none" to say that it needs no description.
CREATE TABLE short_descriptions AS
SELECT batch, place, trim(value) AS short_description
FROM parsed JOIN props USING (number)
WHERE coalesce(lead, '') = '' AND property = 'wikibase-shortdesc' AND lower(trim(value)) != 'none'
QUALIFY row_number() OVER (PARTITION BY batch, place ORDER BY value) = 1;

-- Where each redirect ends. One that loops, or takes more than ten hops, has no row.
CREATE TABLE redirects AS
WITH RECURSIVE hops(title, name, target, is_section, depth) AS (
    SELECT title, name, redirect, is_section, 1 FROM pages WHERE redirect IS NOT NULL
    UNION ALL
    SELECT hops.title, hops.name, pages.redirect, hops.is_section OR pages.is_section, depth + 1
    FROM hops JOIN pages ON pages.title = hops.target
    WHERE pages.redirect IS NOT NULL AND depth < 10
)
SELECT title, name, target, is_section FROM hops
WHERE target NOT IN (SELECT title FROM pages WHERE redirect IS NOT NULL);

-- What pages are called, apart from their own names. A redirect to a section names that section.
CREATE TABLE other_names AS
SELECT name, target FROM redirects WHERE NOT is_section
UNION ALL
SELECT unnest(aliases), title FROM parsed;

-- Dev and test each get one in twenty of the pages that have links, by a hash of the title.
CREATE TABLE articles AS
WITH ranked AS (
    SELECT
        title, has_links,
        row_number() OVER (ORDER BY NOT has_links, md5(title)) AS place,
        count(*) FILTER (has_links) OVER () AS linking
    FROM pages WHERE has_text AND redirect IS NULL AND NOT is_disambiguation
), sized AS (
    SELECT *, least(1000, greatest(linking // 20, (linking >= 10)::INT)) AS held_out FROM ranked
)
SELECT
    title, has_links,
    CASE WHEN place <= held_out THEN 'dev' WHEN place <= 2 * held_out THEN 'test' ELSE 'train' END
        AS split
FROM sized
UNION ALL
SELECT title, has_links, 'skimmed' FROM pages WHERE is_skimmed AND NOT is_disambiguation;

CREATE VIEW followed AS
SELECT
    batch, source, link.anchor AS anchor, link.target AS written,
    coalesce(redirects.target, link.target) AS target,
    coalesce(link.is_section OR redirects.is_section, false) AS is_section
FROM (SELECT batch, title AS source, unnest(links) AS link FROM parsed)
LEFT JOIN redirects ON redirects.title = link.target;

-- The anchors of links to sections that name the whole page: as its titles do, or its other links.
CREATE TABLE whole_page_anchors AS
WITH wanted AS (SELECT DISTINCT target, lower(anchor) AS folded FROM followed WHERE is_section),
names AS (
    SELECT name, target FROM other_names
    UNION ALL SELECT name, title FROM pages
    UNION ALL SELECT spaced(target), target FROM wanted
), uses AS (
    SELECT target, unnest([name, unqualified(name)]) AS name FROM names SEMI JOIN wanted USING (target)
    UNION ALL SELECT target, anchor FROM followed WHERE NOT is_section
)
SELECT DISTINCT wanted.* FROM uses
JOIN wanted ON wanted.target = uses.target AND folded = lower(name);

CREATE TABLE links AS
SELECT
    followed.batch, source, split, anchor, followed.target,
    -- Whether a link to a section counts depends on its anchor too.
    if(followed.is_section, written || '#' || anchor, written) AS written,
    CASE
        WHEN split IS NULL THEN 'on a disambiguation page'
        WHEN pages.redirect IS NOT NULL THEN 'to a dead-end redirect'
        WHEN pages.is_disambiguation THEN 'to a disambiguation page'
        WHEN pages.title IS NULL AND NOT getvariable('keep_red_links') THEN 'to a missing page'
        WHEN followed.is_section AND whole.folded IS NULL THEN 'to a section of another page'
    END AS dropped,
    dropped IS NULL AND split IN ('train', 'skimmed') AS is_counted
FROM followed
LEFT JOIN articles ON articles.title = source
LEFT JOIN pages ON pages.title = followed.target
LEFT JOIN whole_page_anchors AS whole
    ON whole.target = followed.target AND whole.folded = lower(anchor);

-- A name has a capital, or is written in a script without case.
CREATE MACRO looks_named(text) AS regexp_matches(text, '[\p{Lu}\p{Lt}\p{Lo}]');
-- Days look like names in many languages. They show as titles that differ only in a number,
-- which takes the values of a month and no higher one. A lone such series is a list of episodes.
CREATE MACRO day_pattern(title) AS regexp_replace(title, '^(.*\D|)\d\d?(\D*)$', '\1#\2');

CREATE TABLE links_concepts AS
SELECT getvariable('entities') = 'all'
    OR (getvariable('entities') = 'auto' AND coalesce(avg(looks_named(anchor)::INT) < 0.5, false))
FROM links WHERE dropped IS NULL;

CREATE TABLE entities AS
WITH counted AS (
    SELECT
        target AS title,
        count(*) FILTER (is_counted) AS links,
        avg(looks_named(anchor)::INT) > 0.5 AS capitalised
    FROM links WHERE dropped IS NULL GROUP BY target
), known AS (
    SELECT title, coalesce(name, spaced(title)) AS name, item, batch, place,
        coalesce(links, 0) AS links,
        coalesce(capitalised, looks_named(title) AND NOT is_noun) AS capitalised
    FROM counted
    FULL JOIN (FROM pages WHERE redirect IS NULL AND NOT is_disambiguation) USING (title)
), months AS (
    SELECT day_pattern(title) AS pattern FROM known WHERE day_pattern(title) != title
    GROUP BY pattern
    HAVING count(*) BETWEEN 27 AND 40
        AND median(regexp_extract(title, '(\d+)\D*$', 1)::INT) BETWEEN 14 AND 18
        AND max(regexp_extract(title, '(\d+)\D*$', 1)::INT) <= 32
    QUALIFY count(*) OVER () >= 6
), judged AS (
    SELECT *,
        (FROM links_concepts)
        OR (capitalised AND day_pattern(title) NOT IN (SELECT pattern FROM months)) AS named
    FROM known
), ranked AS (
    -- A missing page that only held-out pages link would give their answers away.
    SELECT *, named AND links >= getvariable('min_links') AS linkable,
        linkable OR (named AND (links > 0 OR batch IS NOT NULL)) AS reachable
    FROM judged
)
SELECT
    row_number() OVER (ORDER BY NOT linkable, NOT reachable, links DESC, title) - 1 AS entity,
    title, coalesce(item, title) AS id, name, batch, place, links, named, linkable, reachable
FROM ranked;

-- Titles also tell namesakes apart after a comma, as in "Colfax, Louisiana".
CREATE MACRO unplaced(name) AS regexp_replace(name, ', \p{Lu}\pL+( \p{Lu}\pL+)?$', '');

-- Step by step, as joins and an aggregate in one statement run out of memory on a large wiki.
CREATE TABLE alias_uses AS
SELECT anchor AS alias, entity, 1 AS links, false AS is_name
FROM links JOIN entities ON entities.title = target WHERE is_counted;

INSERT INTO alias_uses
WITH titles AS (
    SELECT name, entity FROM entities
    UNION ALL
    SELECT other_names.name, entity FROM other_names JOIN entities ON entities.title = target
)
SELECT unnest(list_distinct([name, unqualified(name), unplaced(name)])), entity, 0, true FROM titles;

CREATE TABLE aliases AS
SELECT alias, entity, sum(links)::BIGINT AS links, bool_or(is_name) AS is_name
FROM alias_uses GROUP BY alias, entity;

DROP TABLE alias_uses;

-- What each batch needs to know of the titles that its pages have and link to.
CREATE TABLE batch_titles AS
WITH wanted AS (
    SELECT batch, written AS title, target FROM links WHERE dropped IS NULL AND split != 'skimmed'
    UNION
    SELECT batch, title, title FROM pages WHERE has_text
)
SELECT wanted.batch, wanted.title, id, named, split
FROM wanted
JOIN entities ON entities.title = wanted.target
LEFT JOIN articles ON articles.title = wanted.title
ORDER BY wanted.batch;
