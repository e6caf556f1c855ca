import pytest
import shapely


@pytest.fixture
def glims(layer):
    ice = shapely.box(5e5, 5e6, 5e5 + 100, 5e6 + 100)
    rocks = [shapely.box(5e5 + 10, 5e6 + 10, 5e5 + 10 + side, 5e6 + 20) for side in (10, 50)]
    lake = shapely.box(5e5 + 100, 5e6, 5e5 + 130, 5e6 + 10)
    return layer(
        [ice, rocks[0], ice, rocks[1], lake],
        line_type=["glac_bound", "intrnl_rock"] * 2 + ["pro_lake"],
        glac_id=["G1"] * 5,
        anlys_id=[7, 7, 8, 8, 8],
        src_date=["1985-08-20"] * 2 + ["2000-08-20"] * 3,
    )


@pytest.mark.parametrize("without", [[], ["anlys_id"]])
def test_rock_is_a_hole_in_the_glacier_of_its_own_date(read, glims, noted, without):
    reading = read(glims.drop(columns=without), id="glac_id")
    assert reading.outlines.area.tolist() == [9900, 9500]
    assert (noted(reading, "holes"), noted(reading, "line_type")) == (["1", "3"], ["4"])


def test_another_type_of_line_can_be_asked_for(read, glims):
    assert read(glims, where="line_type = 'pro_lake'", id=False).outlines.area.tolist() == [300]
