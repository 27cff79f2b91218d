import django.db.models.deletion
from django.db import migrations, models

import retrieval.models.cases


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="difficulty",
            field=models.CharField(
                blank=True,
                choices=[("easy", "Easy"), ("moderate", "Moderate"), ("hard", "Hard")],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="tags",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="diagnosis",
            name="aliases",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="diagnosis",
            name="is_normal",
            field=models.BooleanField(default=False, verbose_name="means normal"),
        ),
        migrations.AddField(
            model_name="diagnosis",
            name="must_not_miss",
            field=models.BooleanField(default=False, verbose_name="must not be missed"),
        ),
        migrations.AddField(
            model_name="diagnosis",
            name="nature",
            field=models.CharField(
                blank=True,
                choices=[
                    ("benign tumour", "Benign"),
                    ("malignant tumour", "Malignant"),
                    ("tumour", "Tumour"),
                    ("no tumour", "No tumour"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="diagnosis",
            name="same_as",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="rewordings",
                to="retrieval.diagnosis",
            ),
        ),
        migrations.AddField(
            model_name="diagnosis",
            name="source",
            field=models.CharField(
                choices=[
                    ("built-in", "Built in"),
                    ("curator", "Added by a curator"),
                    ("case", "Added with a case"),
                ],
                default="case",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="diagnosis",
            name="wordings",
            field=models.TextField(default="", editable=False),
        ),
        migrations.AddField(
            model_name="image",
            name="annotations",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="image",
            name="placement",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="imagetype",
            name="aliases",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="imagetype",
            name="source",
            field=models.CharField(
                choices=[
                    ("built-in", "Built in"),
                    ("curator", "Added by a curator"),
                    ("case", "Added with a case"),
                ],
                default="case",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="imagetype",
            name="wordings",
            field=models.TextField(default="", editable=False),
        ),
        migrations.CreateModel(
            name="OtherDiagnosis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("further", "Further"), ("differential", "Differential")],
                        max_length=12,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="other_diagnoses",
                        to="retrieval.case",
                    ),
                ),
                (
                    "term",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mentions",
                        to="retrieval.diagnosis",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "other diagnoses",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Series",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("study", models.CharField(blank=True, max_length=100)),
                ("frame_of_reference", models.CharField(blank=True, max_length=32)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="series",
                        to="retrieval.case",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "series",
                "ordering": ["position", "pk"],
            },
        ),
        migrations.AddField(
            model_name="image",
            name="series",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="images",
                to="retrieval.series",
            ),
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(default=retrieval.models.cases.new_finding_key, max_length=16),
                ),
                ("text", models.CharField(max_length=200)),
                ("present", models.BooleanField(default=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listed_findings",
                        to="retrieval.case",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("case", "key"), name="one_finding_key")
                ],
            },
        ),
    ]
