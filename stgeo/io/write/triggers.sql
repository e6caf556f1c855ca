{# GeoPackage 1.4 has three triggers of the spatial index in the place of two earlier ones, which
   GDAL before 3.8 cannot write. The names are stgeo's own, never a user's. #}
{% set new, old, id = "NEW." ~ column, "OLD." ~ column, "NEW." ~ key %}
{% set drawn = new ~ " NOTNULL AND NOT ST_IsEmpty(" ~ new ~ ")" %}
{% set box = "ST_MinX(G), ST_MaxX(G), ST_MinY(G), ST_MaxY(G)".replace("G", new) %}
DROP TRIGGER main."{{ index }}_update1"

DROP TRIGGER main."{{ index }}_update3"

CREATE TRIGGER "{{ index }}_update5" AFTER UPDATE ON "{{ table }}"
WHEN OLD.{{ key }} != {{ id }} AND {{ drawn }} BEGIN
DELETE FROM "{{ index }}" WHERE id = OLD.{{ key }};
INSERT OR REPLACE INTO "{{ index }}" VALUES ({{ id }}, {{ box }}); END

CREATE TRIGGER "{{ index }}_update6" AFTER UPDATE OF "{{ column }}" ON "{{ table }}"
WHEN OLD.{{ key }} = {{ id }} AND {{ drawn }} AND {{ old }} NOTNULL AND NOT ST_IsEmpty({{ old }}) BEGIN
UPDATE "{{ index }}" SET (minx, maxx, miny, maxy) = ({{ box }}) WHERE id = {{ id }}; END

CREATE TRIGGER "{{ index }}_update7" AFTER UPDATE OF "{{ column }}" ON "{{ table }}"
WHEN OLD.{{ key }} = {{ id }} AND {{ drawn }} AND ({{ old }} ISNULL OR ST_IsEmpty({{ old }})) BEGIN
INSERT INTO "{{ index }}" VALUES ({{ id }}, {{ box }}); END
